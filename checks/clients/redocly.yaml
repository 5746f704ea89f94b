extends:
  - recommended-strict
rules:
  # Each operation declares its refusals as the `default` response.
  operation-4xx-response: off
