# The output schema. The fuse scripts, `dq check`, datapackage.json and datavalid all follow it.
files:
  fuse/person.csv:
    schema: person
  fuse/event.csv:
    schema: event
  fuse/allegation.csv:
    schema: allegation

schemas:
  person:
    columns:
      - name: person_id
        description: Stays with the person across agencies and releases.
        unique: true
        no_na: true
        match_regex: &person_id '^P\d{6}(-[a-z2-7]{6})?$'
      - name: first_name
        no_na: true
      - name: middle_name
      - name: last_name
        no_na: true
      - name: birth_date
        match_regex: &date '^\d{4}-\d\d-\d\d$'
      - name: sex
        options: [female, male]
      - &source_file
        name: source_file
        description: The raw file that this row comes from.
        no_na: true
      - &source_line
        name: source_line
        description: The row's line in that file.
        integer: true

  event:
    columns:
      - name: event_id
        unique: true
        no_na: true
      - name: person_id
        no_na: true
        match_regex: *person_id
      - &agency
        name: agency
        description: The agency's code in the state's register.
        no_na: true
      - name: kind
        no_na: true
        options: [officer_hire, officer_left, complaint_received]
      - name: date
        no_na: true
        match_regex: *date
      - name: badge
      - name: rank
        description: The last rank held at this agency.
        options: [officer, detective, sergeant, lieutenant]
      - name: allegation_id
      - *source_file
      - *source_line
      - &source_page
        name: source_page
        description: The row's page, where that file is a PDF.
        integer: true

  allegation:
    columns:
      - name: allegation_id
        unique: true
        no_na: true
      - name: person_id
        description: The accused officer. Blank where the complaint fits no officer, or several.
      - *agency
      - name: case_number
        no_na: true
      - name: received_date
        no_na: true
        match_regex: *date
      - name: officer_as_written
        description: The name on the complaint, typos and all.
      - name: allegation
        no_na: true
        options: [discourtesy, excessive force, improper search, neglect of duty]
      - name: finding
        options: [sustained, not sustained, exonerated, unfounded]
      - *source_file
      - *source_line
      - *source_page
    validation_tasks:
      - name: An agency uses each case number once
        unique: [agency, case_number]
