"""One display of a page: its controls beside its plots."""

from dataclasses import dataclass

import panel as pn

from explorer.pages.widgets.controls import wrapping_row


@dataclass(frozen=True)
class Screen:
    """One display of a page, in the two parts that a lesson rearranges."""

    controls: pn.Column
    body: pn.Column

    def layout(self, width: int = 236) -> pn.viewable.Viewable:
        """Controls on the left, or on top where there is no room beside the plots."""
        side = {"flex": f"1 1 {width}px", "width": f"{width}px", "min-width": "0"}
        self.controls.param.update(sizing_mode=None, styles=side)
        self.body.param.update(
            sizing_mode=None, styles={"flex": "999 1 360px", "width": "360px", "min-width": "0"}
        )
        return wrapping_row(self.controls, self.body, gap="8px 18px")
