files:
  fuse/person.csv:
    schema: person
  fuse/candidacy.csv:
    schema: candidacy
schemas:
  person:
    columns:
      - {name: person_id, description: Stays the same between builds, no_na: true, unique: true}
      - {name: first_name}
      - {name: middle_name}
      - {name: last_name, no_na: true}
      - {name: suffix}
      - {name: nickname}
      - {name: state, no_na: true, match_regex: "^[A-Z]{2}$"}
      - {name: birthday, match_regex: '^\d{4}-\d\d-\d\d$'}
      - {name: gender, options: [F, M]}
      - {name: ideology, description: First NOMINATE dimension in the 117th Congress, float: true}
      - {name: bioguide_id, description: Only members have one, match_regex: '^[A-Z]\d{6}$'}
      - {name: source, description: The publisher whose spelling of the name was kept, no_na: true}
  candidacy:
    columns:
      - {name: candidacy_id, no_na: true, unique: true}
      - {name: person_id, no_na: true}
      - name: year
        description: The election, or for a row from the FEC's summaries alone, the filing cycle
        no_na: true
        integer: true
        range: [1976, 2020]
      - {name: state, no_na: true, match_regex: "^[A-Z]{2}$"}
      - {name: office, no_na: true, options: [House, Senate]}
      - {name: district, description: 0 is a state's only district, integer: true}
      - {name: special, description: A special election, options: ["yes"]}
      - {name: party}
      - {name: votes, description: In the general election on all party lines, integer: true}
      - {name: receipts, description: Dollars raised in the cycle, float: true}
      - {name: source, description: The most trusted publisher that lists it, no_na: true}
