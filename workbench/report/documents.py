"""A comparison in each form that is a file."""

from workbench.tasks.candidates import Candidates


def comparison_document(candidates: Candidates, form: str) -> str:
    """Each form's library is loaded only when that form is asked for."""
    if form == "html":
        from workbench.report.html.page import comparison_html

        return comparison_html(candidates)
    if form == "junit":
        from workbench.report.junit import comparison_junit

        return comparison_junit(candidates.reports)
    from workbench.report.markdown import candidates_markdown

    return candidates_markdown(candidates)
