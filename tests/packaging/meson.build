foreach name : ['completion', 'help']
  test(
    name,
    find_program('bats'),
    args: files(name + '.bats'),
    env: {'TOOLS': meson.project_build_root() / 'tools'},
    depends: [pgcontend, pgcontend_stat],
    suite: 'scripts',
    timeout: 120,
  )
endforeach
