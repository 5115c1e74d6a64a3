# What is installed beside the programs. docs/install.md has the layout.
pgcontend_sweep = custom_target(
  'pgcontend-sweep',
  input: '../scripts/sweep.sh',
  output: 'pgcontend-sweep',
  depfile: 'pgcontend-sweep.d',
  command: [find_program('join-script.sh'), '@INPUT@', '@OUTPUT@', '@DEPFILE@'],
  install: true,
  install_dir: get_option('bindir'),
)

doc_dir = get_option('datadir') / 'doc/pgcontend'
install_data('../README.md', '../CHANGELOG.md', install_dir: doc_dir)
install_subdir('../docs', install_dir: doc_dir)
# The architecture page links to these.
foreach folder : ['src/lwlock', 'src/shmem', 'src/lock', 'src/buffer', 'src/xact', 'src/process', 'src/backend', 'tests/data']
  install_data('..' / folder / 'README.md', install_dir: doc_dir / folder)
endforeach
foreach folder : ['conf', 'data']
  install_subdir('..' / folder, install_dir: share_dir)
  # The manual's links and commands name these as in a checkout.
  install_symlink(folder, pointing_to: '../../pgcontend' / folder, install_dir: doc_dir)
endforeach

completions_dir = get_option('datadir') / 'bash-completion/completions'
install_data('completion.bash', rename: 'pgcontend', install_dir: completions_dir)
foreach name : ['pgcontend-stat', 'pgcontend-sweep']
  install_symlink(name, pointing_to: 'pgcontend', install_dir: completions_dir)
endforeach

man = get_option('man').require(not meson.is_cross_build(), error_message: 'a cross build cannot run --help')
help2man = find_program('help2man', required: man)
if help2man.found()
  man_pages = custom_target(
    'man-pages',
    input: [pgcontend, pgcontend_stat, pgcontend_sweep],
    output: ['man1', 'man5'],
    command: [find_program('man-pages.sh'), '@OUTDIR@', get_option('prefix') / get_option('datadir'), '@INPUT@'],
    install: true,
    install_dir: get_option('mandir'),
  )
elif not get_option('man').disabled()
  no_man = 'no man pages: they need help2man and a native build (-Dman=disabled silences this)'
  warning(no_man)
  meson.add_install_script('sh', '-c', 'echo "WARNING: $0" >&2', no_man)
endif
