"""Pure text handling: checks, the fence, search terms, redaction and extraction. No I/O."""
