import os
from datetime import date

import django
from django.core.management import call_command


def seed():
    from django.contrib.auth.models import User
    from shed.models import Loan, Review, Tool

    call_command("migrate", run_syncdb=True, verbosity=0)
    _, north, south = (
        User.objects.create_user(name, f"{name}@example.org", f"{name}-pass-1", is_staff=name == "keeper")
        for name in ("keeper", "plotnorth", "plotsouth")
    )
    drill, ladder, sander, _, _ = (
        Tool.objects.create(slug=title.lower().replace(" ", "-"), title=title, deposit_cents=cents)
        for title, cents in [
            ("Hammer drill", 4000),
            ("Long ladder", 2500),
            ("Belt sander", 3000),
            ("Bent rake", 300),
            ("Blunt saw", 600),
        ]
    )
    for tool, stars in [(drill, 5), (drill, 4), (ladder, 3)]:
        Review.objects.create(tool=tool, stars=stars)
    Loan.objects.create(tool=drill, member=north, due_on=date(2026, 5, 4))
    Loan.objects.create(tool=ladder, member=north, due_on=date(2026, 3, 2), returned=True, fee_cents=150)
    Loan.objects.create(tool=sander, member=south, due_on=date(2026, 5, 11))
    Loan.objects.create(tool=ladder, member=south, due_on=date(2026, 1, 9), returned=True, fee_cents=450, fee_paid=True)
    Loan.objects.create(tool=drill, member=south, due_on=date(2026, 2, 6), returned=True, fee_cents=275)


os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
django.setup()
seed()
