// Appended to a copy of a page. It replaces the page with JSON that says what the browser made of it.
window.addEventListener("load", () => {
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const isInside = (inner, outer) =>
    inner.left >= outer.left - 1 && inner.right <= outer.right + 1 &&
    inner.top >= outer.top - 1 && inner.bottom <= outer.bottom + 1;
  const ids = all("[id]").map((element) => element.id);
  const findings = {
    charts: all("figure svg").map((svg) => {
      const texts = all("text", svg).filter((text) => text.textContent.trim());
      return {
        width: svg.getBoundingClientRect().width,
        texts: texts.map((text) => text.textContent.trim()),
        clipped: texts
          .filter((text) => !isInside(text.getBoundingClientRect(), svg.getBoundingClientRect()))
          .map((text) => text.textContent),
      };
    }),
    cells: all("td").map((cell) => cell.textContent),
    active_elements: all("script, img, iframe, object, link, [onerror]").length - 1,
    requests: performance.getEntriesByType("resource").length,
    repeated_ids: ids.length - new Set(ids).size,
    broken_links: all("a[href], use")
      .map((link) => link.getAttribute("href") ?? link.getAttribute("xlink:href"))
      .filter((target) => !document.getElementById(target.slice(1))),
    scrolls_sideways: document.documentElement.scrollWidth > window.innerWidth,
  };
  const escaped = JSON.stringify(findings).replace(/[<>&]/g, (c) => `\\u00${c.charCodeAt(0).toString(16)}`);
  document.body.textContent = `\nfindings ${escaped}\n`;
});
