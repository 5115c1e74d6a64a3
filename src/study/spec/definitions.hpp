#pragma once

#include "heap_access.hpp"

namespace pgcontend::spec {

// What DDL does to heaps and their keys, beside what TableCommands does to the catalog. The locks
// of DDL on indexes and foreign keys are simulated only as far as a setup or teardown needs, so
// sessions are refused it, with an InputError.
class Definitions {
public:
    Definitions(SharedHeaps& heaps, HeapAccess& access, TableCommands& tables,
                const CatalogView& catalog, bool is_session)
        : heaps_(heaps), access_(access), tables_(tables), catalog_(catalog),
          is_session_(is_session) {}

    void execute(const CreateTable& create);
    void execute(const CreateIndex& create);
    void execute(const DropTable& drop);

private:
    void define(Heap& heap, const RowDefinition& rows);
    void require_free(const std::string& name) const;
    void require_setup(std::string_view what) const;

    SharedHeaps& heaps_;
    HeapAccess& access_;
    TableCommands& tables_;
    const CatalogView& catalog_;
    bool is_session_;
};

}
