# Prettier would take the placeholders here for maps, and put spaces in them.
requirePragma: true
