"""The page of a study by group, which `report.study_page` builds."""

from ...report.study_page import study_notices, study_view

__all__ = ["study_notices", "study_view"]
