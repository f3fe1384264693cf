"""The flags that say what the labels are for, and who the annotators are."""

from argparse import ArgumentParser

from softcrowd.commands.vote_flags import Once, name_list


def add_target_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--target",
        action=Once,
        choices=["truth", "opinions"],
        default="truth",
        help="truth (the default) if an item has one right answer; opinions for the spread of what people would say",
    )


def add_roster_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--roster", action=Once, metavar="FILE", help="a row an annotator, with their group and their limit of votes"
    )


def add_candidates_flag(parser: ArgumentParser, use: str) -> None:
    parser.add_argument(
        "--candidates", type=name_list, action="extend", metavar="A,B", help=f"annotators that are models: {use}"
    )
