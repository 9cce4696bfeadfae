"""The earlier name of `draw_order`."""

from pagefarm_workers.layout.order.draw_order import reorder_by_draw_order as follow_threads

__all__ = ["follow_threads"]
