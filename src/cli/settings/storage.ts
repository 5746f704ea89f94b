export const storageSettings = {}
