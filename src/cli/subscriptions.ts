import type { Command } from 'commander'

export function addSubscriptionCommands(_destinations: Command): void {}
