/*
 * station.c
 *		Matches a child's replies to its jobs, and deals with its failures.
 */
#include "gatherer/station.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

void
job_free(Job *job)
{
	bytes_free(&job->entry);
	bytes_free(&job->request);
	bytes_free(&job->result);
	free(job);
}

void
station_add(Station *station, Job *job, int64_t now)
{
	job->next = NULL;
	if (station->first == NULL)
	{
		station->first = job;
		station->heard_at = now;
	}
	else
		station->last->next = job;
	station->last = job;
	station->backlog += job->request.length;
	if (station->child.pid != 0)
		bytes_add(&station->child.unsent, bytes_slice(&job->request));
}

static Job *
take_job(Station *station, int64_t id)
{
	Job *before = NULL;
	Job *job = station->first;

	for (; job != NULL && job->id != id; job = job->next)
		before = job;
	if (job == NULL)
		return NULL;
	*(before ? &before->next : &station->first) = job->next;
	if (station->last == job)
		station->last = before;
	station->backlog -= job->request.length;
	return job;
}

static void
start(Station *station, int64_t now)
{
	int error = child_start(&station->child, station->arguments);

	if (error != 0)
	{
		bytes_printf(&station->broken, "%s could not be run: %s", station->arguments[0],
					 strerror(error));
		return;
	}
	station->ready = false;
	station->heard_at = now;
	bytes_add(&station->child.unsent, bytes_slice(&station->setup));
	for (const Job *job = station->first; job != NULL; job = job->next)
		bytes_add(&station->child.unsent, bytes_slice(&job->request));
}

/* Ends the child for a reason, or if that is absent, says how it ended by itself. */
static void
give_up(Station *station, Slice reason)
{
	Bytes cause = {0};

	bytes_printf(&cause, "%s ", station->name);
	bytes_add(&cause, reason);

	int status = child_stop(&station->child);

	if (reason.data == NULL && WIFSIGNALED(status))
		bytes_printf(&cause, "crashed: %s", strsignal(WTERMSIG(status)));
	else if (reason.data == NULL)
		bytes_printf(&cause, "exited with status %d", WEXITSTATUS(status));
	if (!station->ready)
		bytes_add(&station->broken, bytes_slice(&cause));
	else if (station->first != NULL)
		station->failed(station, take_job(station, station->first->id), bytes_string(&cause), true);
	bytes_free(&cause);
}

static bool
accept_reply(Station *station, Field reply)
{
	if (!station->ready)
	{
		station->ready = slice_is(reply.name, "ready");
		return station->ready;
	}
	if (!slice_is(reply.name, "result") || !fields_are_whole(reply.value))
		return false;

	Job *job = take_job(station, slice_number(field_get(reply.value, "id")));

	if (job == NULL)
		return false;
	station->replied(station, job, reply.value);
	return true;
}

static void
listen_to(Station *station, int64_t now)
{
	bool alive = child_receive(&station->child);
	FieldStatus status;
	Field reply;

	while ((status = child_take(&station->child, &reply)) == FIELD_OK &&
		   accept_reply(station, reply))
		station->heard_at = now;

	if (status == FIELD_OK && slice_is(reply.name, "error"))
		give_up(station, reply.value);
	else if (status != FIELD_INCOMPLETE)
		give_up(station, slice_of("broke the pipe protocol"));
	else if (!alive)
		give_up(station, (Slice){0});
	else if (station->first != NULL && now - station->heard_at > station->patience)
	{
		Bytes reason = {0};

		bytes_printf(&reason, "was killed at its time limit of %g s",
					 (double) station->patience / 1000);
		give_up(station, bytes_slice(&reason));
		bytes_free(&reason);
	}
}

void
station_receive(Station *station, bool listen, int64_t now)
{
	if (!listen)
		station->heard_at = now;
	else if (station->child.pid != 0)
		listen_to(station, now);
}

void
station_send(Station *station, int64_t now)
{
	if (station->child.pid == 0 && station->first != NULL && station->broken.length == 0)
		start(station, now);
	if (station->child.pid != 0)
		child_send(&station->child);
	while (station->broken.length > 0 && station->first != NULL)
		station->failed(station, take_job(station, station->first->id),
						bytes_string(&station->broken), false);
}

void
station_close(Station *station)
{
	child_stop(&station->child);
	while (station->first != NULL)
		job_free(take_job(station, station->first->id));
	for (int i = 0; station->arguments[i] != NULL; i++)
		free(station->arguments[i]);
	bytes_free(&station->setup);
	bytes_free(&station->broken);
}
