from timeless.cli.main import main

main()
