dqmill_format: 1

# Delete any entry to have it worked out afresh.

# What each column holds: full_name, given_name, middle_name, surname, suffix, alias, date, address, place, phone, code, number, category, text, ignore.
kinds:
  name: full_name
  born: date

# The same for the right table.
right_kinds:
  name: full_name
  born: date

# Which right column each left one is compared with. Name parts pair up by kind.
columns:
  born: born

# Records are compared if they share one of these keys. With none, all pairs are.
keys: []

# Bits of evidence for each level. The rarity of the value is added to "same".
weights:
  given name:
    same: -0.36
    nickname: 4.448
    unlike nickname: 1.489
    initial: 2.489
    cut short: 4.226
    one edit: 6.226
    similar: 1.489
    goes by the middle name: 2.811
    swapped with the surname: 5.548
    alike but another name: 0.904
    same first letter: -2.681
    different: -5.614
  surname:
    same: -0.203
    one edit: 7.288
    part of a double name: 6.873
    similar: 3.229
    swapped with the given name: 5.551
    different: -4.924
  born:
    same: -0.267
    day and month swapped: 6.562
    same as far as given: 2.562
    one digit: 3.977
    two digits: -0.667
    different: -4.355

# The most bits that a field adds once another one agrees.
caps: {}

# The log odds, in bits, of a pair before it is compared.
prior: 1.322

# Pairs of relatives at one address, for each true pair.
relatives: 0.257

# The odds of two people where names or birth dates conflict and no id agrees.
doubt: 4.0

# One of one-to-one, many-to-one, one-to-many, many-to-many.
links: one-to-one

# The lowest score of a match.
threshold: 0.8

# The lowest score of a possible match.
possible: 0.1
