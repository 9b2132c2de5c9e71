#!/bin/sh
# The plugin belongs to each user, so a package can neither add nor remove it.
echo "memlamp: as your own user, run 'memlamp init' and start memlamp-tray."
echo "memlamp: run 'memlamp uninstall' before you remove this package."
