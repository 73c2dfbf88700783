CREATE TABLE `follow_up_defaults` (
	`user_id` text PRIMARY KEY NOT NULL,
	FOREIGN KEY (`user_id`) REFERENCES `users`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE TABLE `follow_ups` (
	`session_id` text PRIMARY KEY NOT NULL,
	`owner_id` text NOT NULL,
	`seq` integer NOT NULL,
	`rounds` integer DEFAULT 0 NOT NULL,
	`needs_person` text,
	`comment_key` text,
	FOREIGN KEY (`session_id`) REFERENCES `sessions`(`id`) ON UPDATE no action ON DELETE cascade,
	FOREIGN KEY (`owner_id`) REFERENCES `users`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE TABLE `followed_up` (
	`session_id` text NOT NULL,
	`key` text NOT NULL,
	PRIMARY KEY(`session_id`, `key`),
	FOREIGN KEY (`session_id`) REFERENCES `sessions`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE TABLE `trigger_deliveries` (
	`id` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`project_id` text NOT NULL,
	`key` text NOT NULL,
	`at` text NOT NULL,
	`cause` text NOT NULL,
	`kind` text NOT NULL,
	`number` integer NOT NULL,
	`title` text NOT NULL,
	`url` text NOT NULL,
	`forge_user_id` text NOT NULL,
	`login` text NOT NULL,
	`thread_id` text,
	`text` text,
	`status` text NOT NULL,
	`detail` text,
	`session_id` text,
	`answer` text,
	`failures` integer DEFAULT 0 NOT NULL,
	FOREIGN KEY (`project_id`) REFERENCES `projects`(`id`) ON UPDATE no action ON DELETE cascade,
	FOREIGN KEY (`session_id`) REFERENCES `sessions`(`id`) ON UPDATE no action ON DELETE set null
);
--> statement-breakpoint
CREATE UNIQUE INDEX `trigger_deliveries_by_key` ON `trigger_deliveries` (`project_id`,`key`);--> statement-breakpoint
CREATE INDEX `trigger_deliveries_by_session` ON `trigger_deliveries` (`session_id`);--> statement-breakpoint
CREATE TABLE `trigger_settings` (
	`project_id` text PRIMARY KEY NOT NULL,
	`label` text NOT NULL,
	`mention` text NOT NULL,
	`since` text NOT NULL,
	`polled_at` text NOT NULL,
	FOREIGN KEY (`project_id`) REFERENCES `projects`(`id`) ON UPDATE no action ON DELETE cascade
);
