from sparra.cli.main import main

main()
