bats = find_program('bats')
real_program = {'env': {'PGCONTEND': pgcontend.full_path()}, 'depends': [pgcontend, pgcontend_stat]}

foreach name, needs : {'reproduce': real_program, 'setup': real_program, 'sweep': {}}
  test(name, bats, args: files(name + '.bats'), suite: 'scripts', timeout: 300, kwargs: needs)
endforeach
