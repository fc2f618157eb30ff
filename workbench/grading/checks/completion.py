"""The check that no reply was cut off."""

from workbench.grading.checks.context import CheckContext, CheckResult, failed, passed


def check_completes(context: CheckContext) -> CheckResult | None:
    if not context.expected.completes:
        return None
    if any(reply.cut_off for reply in context.replies_to_the_user):
        return failed("expected a whole reply; it was cut off at the token limit")
    return passed("the reply arrived whole")
