#include "visibility.hpp"

namespace pgcontend::spec {

bool CatalogView::sees(Oid oid) const {
    const auto at = shared_.versions.find(oid);
    return at != shared_.versions.end() && at->second.creator.value_or(viewer_) == viewer_ &&
           at->second.dropper != viewer_;
}

Oid CatalogView::find(const std::string& name) const {
    const std::vector<Oid> oids = visible(all().named(name));
    return oids.empty() ? 0 : oids.front();
}

Writer CatalogView::being_created_by_another(const std::string& name) const {
    for (const Oid oid : all().named(name))
        if (const auto& version = shared_.versions.at(oid);
            version.creator.value_or(viewer_) != viewer_)
            return version.writer;
    return {};
}

std::vector<Oid> CatalogView::visible(std::vector<Oid> oids) const {
    std::erase_if(oids, [this](Oid oid) { return !sees(oid); });
    return oids;
}

Oid CatalogView::create(const CreateTable& definition, Oid parent, Writer writer) {
    const Oid oid = shared_.next_oid;
    shared_.next_oid = row_type_of(oid) + 1;
    const bool is_partitioned = definition.partition_by != Strategy::none;
    shared_.all.add(
        {.name = definition.name,
         .oid = oid,
         .kind = is_partitioned ? RelationKind::partitioned_table : RelationKind::table,
         .parent = parent,
         .is_default_partition = parent != 0 && definition.bound.strategy == Strategy::none});
    shared_.versions[oid] = {&definition, viewer_, {}, writer};
    changes_.push_back({oid, false});
    return oid;
}

void CatalogView::drop(Oid oid) {
    shared_.versions.at(oid).dropper = viewer_;
    changes_.push_back({oid, true});
}

void CatalogView::undo_to(std::size_t mark) {
    for (; changes_.size() > mark; changes_.pop_back()) {
        if (changes_.back().is_drop)
            shared_.versions.at(changes_.back().oid).dropper.reset();
        else
            erase(changes_.back().oid);
    }
}

void CatalogView::commit() {
    for (const Change& change : changes_) {
        if (change.is_drop)
            erase(change.oid);
        else
            shared_.versions.at(change.oid).creator.reset();
    }
    changes_.clear();
}

void CatalogView::erase(Oid oid) {
    shared_.all.remove(oid);
    shared_.versions.erase(oid);
}

}
