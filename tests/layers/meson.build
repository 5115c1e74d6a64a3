test('layers', find_program('bats'), args: files('layers.bats'), suite: 'scripts')
