from std_msgs.msg import Header

from teachable.results import Context, ContextInfo, ContextMatch, ContextState, LabelProbability
from teachable_ros.console.replies import context_from
from teachable_ros.conversion.results import context_message


def test_a_context_comes_back_from_its_message():
    mug = (LabelProbability("mug", 0.5),)
    home, other = ContextInfo(1, "home", True, 1, 0, 9, mug), ContextMatch(3, "office", 0.25)
    context = Context(ContextState.STABLE, 2, "kitchen", 0.75, (home,), (other,), ("pan",), mug, mug)
    assert context_from(context_message(context, Header())) == context
