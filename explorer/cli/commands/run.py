"""podfate run"""

import argparse

from explorer.cli import inputs, terminal
from explorer.cli.commands import Commands
from explorer.engine import result
from explorer.engine.overview import overview


def register(commands: Commands) -> None:
    parser = commands.add_parser("run", help="simulate files, and print the verdict and the findings")
    inputs.add_input_arguments(parser)
    parser.add_argument("--until", type=inputs.seconds, metavar="SECONDS", help="stop the run at this time")
    parser.add_argument("-o", "--output", choices=["text", "json"], default="text", help="json prints the Result")
    parser.set_defaults(command=run)


def run(options: argparse.Namespace) -> int:
    outcome = result.run(inputs.read_files(options.files), options.until, namespace=options.namespace)
    if options.output == "json":
        terminal.print_json(outcome.to_dict())
    else:
        terminal.print_overview(overview(outcome))
    return 0
