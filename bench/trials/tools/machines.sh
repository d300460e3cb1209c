# The file system that folds case, for bench/machines.
apt_install python3-fusepy
