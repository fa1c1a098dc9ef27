from sparda.cli.main import main

main()
