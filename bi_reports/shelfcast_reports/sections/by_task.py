"""What the report says of each task. A new task adds its row here."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from shelfcast import tasks
from shelfcast_reports.evidence import Evidence, Subject
from shelfcast_reports.formats import Formats
from shelfcast_reports.parts import Section
from shelfcast_reports.sections.coming_weeks import coming_weeks
from shelfcast_reports.sections.going_prices import going_prices
from shelfcast_reports.sections.new_range import new_range
from shelfcast_reports.sections.reviews import reviews
from shelfcast_reports.sections.trust import trust
from shelfcast_reports.sections.weekly_trust import weekly_trust
from shelfcast_reports.shop import Shop

type Describe = Callable[[Evidence, Shop, Formats], Iterator[Section]]


@dataclass(frozen=True)
class TaskSections:
    subject: Subject
    describe: Describe
    trust: Describe = trust


TASK_SECTIONS = {
    tasks.WEEKLY.name: TaskSections(
        Subject("Weekly demand", "sales", rule="the recent average", gains=(0.02, 0.1)), coming_weeks, weekly_trust
    ),
    tasks.SELL_THROUGH.name: TaskSections(Subject("Launch demand", "sales", misses=(3, 0.75)), new_range),
    tasks.PRICE.name: TaskSections(Subject("Price", "prices", misses=(3, 0.25)), going_prices),
    tasks.RATING.name: TaskSections(Subject("Rating", "ratings", row="review"), reviews),
}
