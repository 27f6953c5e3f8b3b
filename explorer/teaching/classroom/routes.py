"""The room's addresses. Its pages link to each other relatively, so a proxy may add a prefix."""

from typing import Any

from tornado.web import RedirectHandler

from explorer.teaching.classroom import student_routes as student
from explorer.teaching.classroom import teacher_routes as teacher
from explorer.teaching.classroom.room import Room


def room_routes(room: Room) -> list[tuple[str, Any, dict[str, Any]]]:
    handlers = {
        "/class/report": student.ReportHandler,
        f"/class/{student.SITE_FILE}": student.SiteHandler,
        "/teacher/": teacher.PageHandler,
        r"/teacher/(teacher\.js|teacher\.css)": teacher.AssetHandler,
        "/teacher/outline": teacher.OutlineHandler,
        "/teacher/tally": teacher.TallyHandler,
        "/teacher/hide": teacher.HideHandler,
        r"/teacher/answers\.csv": teacher.CsvHandler,
    }
    routes = [(pattern, handler, {"room": room}) for pattern, handler in handlers.items()]
    return [*routes, ("/(class|teacher)", RedirectHandler, {"url": "{0}/", "permanent": False})]
