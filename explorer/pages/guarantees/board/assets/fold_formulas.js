table.css_classes = cb_obj.active ? ["unfolded"] : []
