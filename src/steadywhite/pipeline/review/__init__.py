"""One page on which to see, and overrule, what a job does to each photo."""

from steadywhite.pipeline.review.cards import review_card
from steadywhite.pipeline.review.page import check_review, with_review

__all__ = ["check_review", "review_card", "with_review"]
