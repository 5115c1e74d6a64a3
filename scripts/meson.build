install_data('sweep.sh', rename: 'pgcontend-sweep', install_dir: get_option('bindir'), install_mode: 'rwxr-xr-x')
