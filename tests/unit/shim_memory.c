/*
 * shim_memory.c
 *		Memory contexts for test programs: each is a list of blocks from malloc.
 */
#include "postgres.h"

#include "lib/ilist.h"

#include "shim.h"

typedef struct Context
{
	MemoryContextData header; /* its parent, its callbacks and its total are kept */
	dlist_head blocks;
	dlist_head children;
	dlist_node sibling;
} Context;

typedef struct Block
{
	dlist_node node;
	Context *context;
	Size size;
} Block;

static Context top = {.blocks = DLIST_STATIC_INIT(top.blocks),
					  .children = DLIST_STATIC_INIT(top.children)};

MemoryContext TopMemoryContext = &top.header;
MemoryContext CurrentMemoryContext = &top.header;
Size shim_allocated;
Size shim_peak;

void *
MemoryContextAllocExtended(MemoryContext context, Size size, int flags)
{
	if (size > ((flags & MCXT_ALLOC_HUGE) ? MaxAllocHugeSize : MaxAllocSize))
		elog(ERROR, "invalid memory alloc request size %zu", size);

	Block *block =
		(flags & MCXT_ALLOC_ZERO) ? calloc(1, sizeof(Block) + size) : malloc(sizeof(Block) + size);

	if (block == NULL)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
	block->context = (Context *) context;
	block->size = size;
	dlist_push_head(&block->context->blocks, &block->node);
	context->mem_allocated += size;
	shim_allocated += size;
	shim_peak = Max(shim_peak, shim_allocated);
	return block + 1;
}

void
pfree(void *pointer)
{
	Block *block = (Block *) pointer - 1;

	dlist_delete(&block->node);
	block->context->header.mem_allocated -= block->size;
	shim_allocated -= block->size;
	free(block);
}

static void *
resize(void *pointer, Size size, int flags)
{
	const Block *block = (Block *) pointer - 1;
	void *moved = MemoryContextAllocExtended(&block->context->header, size, flags);

	memcpy(moved, pointer, Min(size, block->size));
	pfree(pointer);
	return moved;
}

#define DEFINE_ALLOCATOR(function, parameters, body) \
	void *function parameters \
	{ \
		return body; \
	}
#define DEFINE_CONTEXT_ALLOCATOR(function, flags) \
	DEFINE_ALLOCATOR(function, (MemoryContext context, Size size), \
					 MemoryContextAllocExtended(context, size, flags))

DEFINE_CONTEXT_ALLOCATOR(MemoryContextAlloc, 0)
DEFINE_CONTEXT_ALLOCATOR(MemoryContextAllocZero, MCXT_ALLOC_ZERO)
DEFINE_CONTEXT_ALLOCATOR(MemoryContextAllocHuge, MCXT_ALLOC_HUGE)
DEFINE_ALLOCATOR(palloc, (Size size), MemoryContextAlloc(CurrentMemoryContext, size))
DEFINE_ALLOCATOR(palloc0, (Size size), MemoryContextAllocZero(CurrentMemoryContext, size))
DEFINE_ALLOCATOR(palloc_extended, (Size size, int flags),
				 MemoryContextAllocExtended(CurrentMemoryContext, size, flags))
DEFINE_ALLOCATOR(repalloc, (void *pointer, Size size), resize(pointer, size, 0))
DEFINE_ALLOCATOR(repalloc_huge, (void *pointer, Size size), resize(pointer, size, MCXT_ALLOC_HUGE))

char *
pstrdup(const char *in)
{
	return memcpy(palloc(strlen(in) + 1), in, strlen(in) + 1);
}

MemoryContext
AllocSetContextCreateInternal(MemoryContext parent, const char *name, Size minContextSize,
							  Size initBlockSize, Size maxBlockSize)
{
	Context *context = calloc(1, sizeof(Context));

	if (context == NULL)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
	context->header.parent = parent;
	dlist_init(&context->blocks);
	dlist_init(&context->children);
	dlist_push_head(&((Context *) parent)->children, &context->sibling);
	return &context->header;
}

void
MemoryContextSetParent(MemoryContext context, MemoryContext new_parent)
{
	context->parent = new_parent;
	dlist_delete(&((Context *) context)->sibling);
	dlist_push_head(&((Context *) new_parent)->children, &((Context *) context)->sibling);
}

void
MemoryContextRegisterResetCallback(MemoryContext context, MemoryContextCallback *cb)
{
	cb->next = context->reset_cbs;
	context->reset_cbs = cb;
}

void
MemoryContextReset(MemoryContext context)
{
	Context *own = (Context *) context;
	dlist_mutable_iter each;

	dlist_foreach_modify (each, &own->children)
		MemoryContextDelete(&dlist_container(Context, sibling, each.cur)->header);
	for (MemoryContextCallback *callback; (callback = context->reset_cbs) != NULL;)
	{
		context->reset_cbs = callback->next;
		callback->func(callback->arg);
	}
	dlist_foreach_modify (each, &own->blocks)
		pfree(dlist_container(Block, node, each.cur) + 1);
}

void
MemoryContextDelete(MemoryContext context)
{
	MemoryContextReset(context);
	dlist_delete(&((Context *) context)->sibling);
	free(context);
}

Size
MemoryContextMemAllocated(MemoryContext context, bool recurse)
{
	Size total = context->mem_allocated;
	dlist_iter each;

	if (recurse)
		dlist_foreach (each, &((Context *) context)->children)
			total += MemoryContextMemAllocated(&dlist_container(Context, sibling, each.cur)->header,
											   true);
	return total;
}
