export const telemetrySettings = {}
