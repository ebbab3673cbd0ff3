from shelfcast_cli.main import main

main()
