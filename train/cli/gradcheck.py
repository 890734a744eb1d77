"""Check gradients against finite differences."""

import argparse
from dataclasses import asdict

from tinyattn import backend
from tinyattn.models import Translator

from ..command import add_shared, print_result
from ..errors import InputError
from ..published.checkpoint import Checkpoint
from ..published.hub import is_published
from ..systems.catalog import MODELS, find_model, kind_of, name_of
from ..systems.neural import Neural
from ..trainer import checks
from ..trainer.settings import pairs_of, parse, settings_of


def flags(parser: argparse.ArgumentParser) -> None:
    add = add_shared(parser, "--set --device")
    add("--model", metavar="NAME", help="one model, or hf:OWNER/MODEL (default: all)")
    add("--fused", action="store_true", help="check the twins, not the plain code")
    add("--order", type=int, choices=[1, 2], default=1, help="of the derivatives")


def main(args: argparse.Namespace) -> int:
    if args.set and not args.model:
        raise InputError("--set needs --model, to say whose settings they are.")
    if args.fused and args.order == 2:
        raise InputError("The twins have no second derivatives. Leave out --fused.")
    backend.module_for(args.device)
    reports = {}
    neural = [name for name, cls in MODELS.items() if issubclass(cls, Translator)]
    for given in [args.model] if args.model else neural:
        published = Checkpoint(given) if args.model and is_published(given) else None
        cls = find_model(published.kind if published else given)
        name = name_of(cls)
        chosen = published.settings if published else {}
        chosen |= parse(pairs_of(args.set), settings_of(cls))
        if not issubclass(kind_of(cls, chosen), Neural):
            raise InputError(f"{name} has no gradients. Choose a neural model.")
        for settings in [chosen] if chosen else [{}, *checks.VARIANTS.get(name, [])]:
            model = checks.tiny(cls, settings).to(args.device)
            report = checks.check_gradients(model, args.fused, args.order)
            title = " ".join([name, *(f"{k}={v}" for k, v in settings.items())])
            reports[title] = report
            if not args.json:
                print(f"{title}\n{report}\n", flush=True)

    failed = [title for title, report in reports.items() if not report]
    tables = {
        title: [asdict(r) | {"error": r.error if r else None} for r in report.rows]
        for title, report in reports.items()
    }
    passed = f"All {sum(map(len, tables.values()))} gradients hold."
    verdict = f"FAILED: {'; '.join(failed)}" if failed else passed
    print_result(args, {"passed": not failed, "models": tables}, verdict)
    return 1 if failed else 0
