export const outboxSettings = {}
