report_env = {'PGCONTEND': pgcontend.full_path()}

foreach name : ['report', 'browser']
  test(name, find_program('bats'), args: files(name + '.bats'), env: report_env, depends: pgcontend, timeout: 300)
endforeach
