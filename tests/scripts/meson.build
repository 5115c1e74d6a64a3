bats = find_program('bats')

foreach name : ['setup', 'sweep']
  test(name, bats, args: files(name + '.bats'), suite: 'scripts', timeout: 300)
endforeach
