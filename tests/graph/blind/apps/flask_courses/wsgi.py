from courses import create_app

app = create_app()
