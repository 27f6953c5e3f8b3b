cb_obj.jumping = true
cb_obj.value = cb_obj.tags[0]
setTimeout(() => { cb_obj.jumping = false })
