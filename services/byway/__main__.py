from byway.cli.main import run

run()
