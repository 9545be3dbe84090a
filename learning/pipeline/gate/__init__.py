"""What a candidate is judged by: assertions, repeats and copied text. It needs no Django."""
