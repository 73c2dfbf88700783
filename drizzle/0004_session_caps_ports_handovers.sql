CREATE TABLE `handovers` (
	`session_id` text PRIMARY KEY NOT NULL,
	`to_id` text NOT NULL,
	`offered_by_id` text NOT NULL,
	`at` text NOT NULL,
	FOREIGN KEY (`session_id`) REFERENCES `sessions`(`id`) ON UPDATE no action ON DELETE cascade,
	FOREIGN KEY (`to_id`) REFERENCES `users`(`id`) ON UPDATE no action ON DELETE cascade,
	FOREIGN KEY (`offered_by_id`) REFERENCES `users`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE TABLE `session_ports` (
	`session_id` text NOT NULL,
	`port` integer NOT NULL,
	`shown` integer NOT NULL,
	PRIMARY KEY(`session_id`, `port`),
	FOREIGN KEY (`session_id`) REFERENCES `sessions`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE TABLE `session_caps` (
	`session_id` text PRIMARY KEY NOT NULL,
	`caps` text NOT NULL,
	FOREIGN KEY (`session_id`) REFERENCES `sessions`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
-- A plan used to open its session to the project. Those that no person has opened or closed since are private again.
UPDATE `sessions` SET `open_to_project` = false WHERE `open_to_project` AND (
	SELECT `details` ->> '$.by' FROM `audit_log`
	WHERE `session_id` = `sessions`.`id` AND `action` IN ('session.opened', 'session.closed')
	ORDER BY `audit_log`.`id` DESC LIMIT 1
) = 'plan';
