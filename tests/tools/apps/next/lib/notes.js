export const notes = (globalThis.notes ??= new Map());
