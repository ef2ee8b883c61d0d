"""The viewer: a local web page on which a person sees and changes what the agents have stored.

`work`, `facts`, `memory` and `boot` each have one section's pages. They parse a request, make the
adapter's calls, and fill a template. `guards` decides who may ask at all.
"""
