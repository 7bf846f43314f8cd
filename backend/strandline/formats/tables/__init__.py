"""Tables, as people save them and as programs write them."""
