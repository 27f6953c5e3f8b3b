// A cell's button puts its row and column in the table's first tag.
send(cb_obj.tags[0])
