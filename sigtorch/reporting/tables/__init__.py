"""Tables for people: which a report has, and their Markdown and LaTeX."""
