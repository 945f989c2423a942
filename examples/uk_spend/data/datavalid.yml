files:
  fuse/payment.csv:
    schema: payment
  fuse/source.csv:
    schema: source
schemas:
  payment:
    columns:
      - {name: payment_id, unique: true, no_na: true, description: Made from the file and line}
      - {name: department}
      - {name: entity, description: "The body that paid, where the file names it"}
      - name: date
        description: The file's date for the payment, which may be that of its invoice or posting
        match_regex: '^20\d\d-\d\d-\d\d$'
      - {name: supplier}
      - {name: supplier_key, description: "The supplier without capitals, punctuation or legal form"}
      - {name: supplier_postcode}
      - {name: amount, float: true, description: Pounds; a refund is negative}
      - {name: expense_type}
      - {name: expense_area}
      - {name: description}
      - {name: transaction_number}
      - {name: invoice_number}
      - {name: source_file, no_na: true}
      - {name: source_line, no_na: true, integer: true}
  source:
    columns:
      - {name: source_file, no_na: true, unique: true}
      - {name: rows_in, no_na: true, integer: true, description: Every row but the header}
      - {name: rows_out, no_na: true, integer: true}
      - {name: rows_set_aside, no_na: true, integer: true}
      - {name: total, float: true, description: The sum of its payments}
      - {name: stated_total, float: true, description: "The file's own total, where it gives one"}
      - {name: remark}
