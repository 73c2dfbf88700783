CREATE TABLE `branch_patterns` (
	`project_id` text PRIMARY KEY NOT NULL,
	`pattern` text NOT NULL,
	FOREIGN KEY (`project_id`) REFERENCES `projects`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE TABLE `pushes_under_way` (
	`session_id` text PRIMARY KEY NOT NULL,
	`person` text NOT NULL,
	`by_agent` integer NOT NULL,
	`branch` text NOT NULL,
	`base` text NOT NULL,
	`commit` text NOT NULL,
	FOREIGN KEY (`session_id`) REFERENCES `sessions`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE TABLE `rebases` (
	`id` integer PRIMARY KEY NOT NULL,
	`session_id` text NOT NULL,
	`head` text NOT NULL,
	`replaces` text NOT NULL,
	FOREIGN KEY (`session_id`) REFERENCES `sessions`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `rebases_by_session` ON `rebases` (`session_id`);--> statement-breakpoint
ALTER TABLE `sessions` ADD `branch_commit` text;